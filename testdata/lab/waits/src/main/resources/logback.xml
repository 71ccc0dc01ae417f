<!-- Nobody reads the JVM's output while it waits to be dumped, so a server that logs to it would really hang. -->
<configuration>
  <root level="OFF"/>
</configuration>
