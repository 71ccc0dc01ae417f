package acme.pools.jdbc;

import javax.sql.DataSource;
import org.apache.commons.dbcp.BasicDataSource;
import org.apache.commons.dbcp.BasicDataSourceFactory;

/** DBCP 1.4, on commons-pool 1.x. */
public final class Dbcp1 extends Dbcp {
    public Dbcp1(String name) throws Exception {
        this(name, false);
    }

    Dbcp1(String name, boolean reclaims) throws Exception {
        super(name, open(name, reclaims), "_allocationQueue");
    }

    private static DataSource open(String name, boolean reclaims) throws Exception {
        BasicDataSource source = (BasicDataSource) BasicDataSourceFactory.createDataSource(settings(name, "maxActive"));
        if (reclaims) {
            source.setRemoveAbandoned(true);
        }
        return source;
    }
}
