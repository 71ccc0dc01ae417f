package acme.pools.jdbc;

import acme.pools.Peek;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import lab.Lab;

/** HikariCP in front of PostgreSQL. Its waits always have a limit. */
public final class Hikari extends JdbcPool<HikariDataSource> {
    public Hikari(String name) throws SQLException {
        super(name, new HikariDataSource(), Database.postgres(name));
        source.setPoolName(title());
        source.setJdbcUrl(database.url);
        source.setUsername(Database.USER);
        source.setPassword(Lab.PASSWORD);
        source.addDataSourceProperty(Database.SECRET_PROPERTY, Lab.PASSWORD);
        source.setMaximumPoolSize(CAPACITY);
        source.setMinimumIdle(0);
        source.setConnectionTimeout(HOUR_MILLIS);
        // Start the pool, and leave it empty.
        source.evictConnection(source.getConnection());
        // Old versions offer these through JMX only.
        track(
                Peek.counter(source, "pool.getIdleConnections()"),
                Peek.counter(source, "pool.getActiveConnections()"),
                Peek.counter(source, "pool.getThreadsAwaitingConnection()"));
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
