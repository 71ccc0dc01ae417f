package acme.pools.jdbc;

import org.apache.commons.dbcp.BasicDataSourceFactory;

/** DBCP 1.4, on commons-pool 1.x. */
public final class Dbcp1 extends Dbcp {
    public Dbcp1(String name) throws Exception {
        super(name, BasicDataSourceFactory.createDataSource(settings(name, "maxActive")), "_allocationQueue");
    }
}
