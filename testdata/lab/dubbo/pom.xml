<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>poolproof.lab</groupId>
    <artifactId>lab</artifactId>
    <version>1</version>
  </parent>
  <artifactId>dubbo</artifactId>

  <properties>
    <dubbo.version>2.7.23</dubbo.version>
    <jedis.version>2.9.0</jedis.version>
    <pool2.version>2.4.2</pool2.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>poolproof.lab</groupId>
      <artifactId>harness</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.dubbo</groupId>
      <artifactId>dubbo</artifactId>
      <version>${dubbo.version}</version>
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
