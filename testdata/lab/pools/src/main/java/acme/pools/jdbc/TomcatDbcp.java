package acme.pools.jdbc;

import org.apache.tomcat.dbcp.dbcp2.BasicDataSourceFactory;

/** Tomcat's relocated copy of DBCP2 and commons-pool2. */
public final class TomcatDbcp extends Dbcp {
    public TomcatDbcp(String name) throws Exception {
        super(name, BasicDataSourceFactory.createDataSource(settings(name, "maxTotal")), "getNumWaiters()");
    }
}
