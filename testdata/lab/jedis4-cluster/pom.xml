<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>poolproof.lab</groupId>
    <artifactId>lab</artifactId>
    <version>1</version>
  </parent>
  <artifactId>jedis4-cluster</artifactId>

  <properties>
    <jedis.version>4.4.8</jedis.version>
    <pool2.version>2.11.1</pool2.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>poolproof.lab</groupId>
      <artifactId>harness</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>redis.clients</groupId>
      <artifactId>jedis</artifactId>
      <version>${jedis.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-pool2</artifactId>
      <version>${pool2.version}</version>
    </dependency>
  </dependencies>
</project>
