package acme.pools.jdbc;

import com.alibaba.druid.pool.DruidDataSource;
import java.sql.SQLException;
import lab.Lab;

/** Druid, which lists its loans only if it may reclaim them. */
public final class Druid extends JdbcPool<DruidDataSource> {
    public Druid(String name) throws SQLException {
        this(name, 0);
    }

    /** Reclaims loans older than this, unless it is 0. */
    Druid(String name, int reclaimAfterMillis) throws SQLException {
        super(name, new DruidDataSource(), Database.chosen(name));
        source.setName(title());
        source.setDriverClassName(database.driver);
        source.setUrl(database.url);
        source.setUsername(Database.USER);
        source.setPassword(Lab.PASSWORD);
        source.setConnectionProperties(Database.SECRET_PROPERTY + "=" + Lab.PASSWORD);
        source.setMaxActive(CAPACITY);
        source.setTestWhileIdle(false);
        if (reclaimAfterMillis > 0) {
            source.setRemoveAbandoned(true);
            source.setRemoveAbandonedTimeoutMillis(reclaimAfterMillis);
            source.setTimeBetweenEvictionRunsMillis(1000);
        }
        source.init();
        track(source::getPoolingCount, source::getActiveCount, source::getNotEmptyWaitThreadCount);
    }

    @Override
    public String title() {
        return name + "-pool";
    }

    @Override
    public boolean waitsForever() {
        return !source.isRemoveAbandoned();
    }
}
