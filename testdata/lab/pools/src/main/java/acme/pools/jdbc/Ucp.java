package acme.pools.jdbc;

import java.sql.SQLException;
import lab.Lab;
import oracle.ucp.jdbc.PoolDataSource;
import oracle.ucp.jdbc.PoolDataSourceFactory;

/** Oracle's Universal Connection Pool in front of PostgreSQL. Its waits always have a limit. */
public final class Ucp extends JdbcPool<PoolDataSource> {
    public Ucp(String name) throws SQLException {
        super(name, PoolDataSourceFactory.getPoolDataSource(), Database.postgres(name));
        source.setConnectionPoolName(title());
        source.setConnectionFactoryClassName("org.postgresql.ds.PGSimpleDataSource");
        source.setURL(database.url);
        // UCP hands only the URL's parameters to a foreign data source, which would then go to its default address.
        source.setConnectionFactoryProperty("url", database.url);
        source.setUser(Database.USER);
        source.setPassword(Lab.PASSWORD);
        source.setConnectionFactoryProperty("sslPassword", Lab.PASSWORD);
        source.setMaxPoolSize(CAPACITY);
        // In 19.3, borrowers that arrive together can go on waiting although the pool has room to grow.
        source.setInitialPoolSize(CAPACITY);
        source.setConnectionWaitTimeout(HOUR_MILLIS / 1000);
        source.getConnection().close();
        track(
                source::getAvailableConnectionsCount,
                source::getBorrowedConnectionsCount,
                () -> source.getStatistics().getPendingRequestsCount());
    }

    @Override
    public String title() {
        return name + "-pool";
    }

    @Override
    public boolean waitsForever() {
        return false;
    }
}
