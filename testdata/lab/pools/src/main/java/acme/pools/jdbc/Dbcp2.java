package acme.pools.jdbc;

import org.apache.commons.dbcp2.BasicDataSourceFactory;

/** DBCP2, on commons-pool2. */
public final class Dbcp2 extends Dbcp {
    public Dbcp2(String name) throws Exception {
        super(name, BasicDataSourceFactory.createDataSource(settings(name, "maxTotal")), "getNumWaiters()");
    }
}
