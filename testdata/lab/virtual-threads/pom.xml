<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>poolproof.lab</groupId>
    <artifactId>lab</artifactId>
    <version>1</version>
  </parent>
  <artifactId>virtual-threads</artifactId>

  <properties>
    <maven.compiler.release>21</maven.compiler.release>
    <pool2.version>2.12.1</pool2.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>poolproof.lab</groupId>
      <artifactId>harness</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-pool2</artifactId>
      <version>${pool2.version}</version>
    </dependency>
  </dependencies>
</project>
