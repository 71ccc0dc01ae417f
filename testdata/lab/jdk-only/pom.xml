<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>poolproof.lab</groupId>
    <artifactId>lab</artifactId>
    <version>1</version>
  </parent>
  <artifactId>jdk-only</artifactId>

  <dependencies>
    <dependency>
      <groupId>poolproof.lab</groupId>
      <artifactId>harness</artifactId>
      <version>1</version>
    </dependency>
  </dependencies>
</project>
