package acme.pools.jdbc;

import acme.pools.Peek;
import lab.Lab;
import org.apache.commons.dbcp2.cpdsadapter.DriverAdapterCPDS;
import org.apache.commons.dbcp2.datasources.SharedPoolDataSource;

/** DBCP2's data source with a key for each user. A borrower never has the pooled object itself. */
public final class Dbcp2Shared extends JdbcPool<SharedPoolDataSource> {
    public Dbcp2Shared(String name) throws Exception {
        super(name, new SharedPoolDataSource(), Database.chosen(name));
        DriverAdapterCPDS adapter = new DriverAdapterCPDS();
        adapter.setDriver(database.driver);
        adapter.setUrl(database.url);
        adapter.setUser(Database.USER);
        adapter.setPassword(Lab.PASSWORD);
        source.setConnectionPoolDataSource(adapter);
        source.setDefaultMaxTotal(CAPACITY);
        source.getConnection().close();
        track(source::getNumIdle, source::getNumActive, Peek.counter(source, "pool.getNumWaiters()"));
    }
}
