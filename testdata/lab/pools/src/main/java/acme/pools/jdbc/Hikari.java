package acme.pools.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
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
        HikariPoolMXBean pool = source.getHikariPoolMXBean();
        track(pool::getIdleConnections, pool::getActiveConnections, pool::getThreadsAwaitingConnection);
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
