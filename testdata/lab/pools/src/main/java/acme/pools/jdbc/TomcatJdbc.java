package acme.pools.jdbc;

import java.sql.SQLException;
import lab.Lab;
import org.apache.tomcat.jdbc.pool.DataSource;

/** Tomcat's own JDBC pool, set to wait without a limit, which it does in a timed park. */
public final class TomcatJdbc extends JdbcPool<DataSource> {
    public TomcatJdbc(String name) throws SQLException {
        super(name, new DataSource(), Database.chosen(name));
        source.setName(title());
        source.setDriverClassName(database.driver);
        source.setUrl(database.url);
        source.setUsername(Database.USER);
        source.setPassword(Lab.PASSWORD);
        source.setConnectionProperties(Database.SECRET_PROPERTY + "=" + Lab.PASSWORD);
        source.setMaxActive(CAPACITY);
        source.setMaxIdle(CAPACITY);
        source.setMinIdle(CAPACITY);
        source.setInitialSize(1);
        source.setMaxWait(-1);
        source.createPool();
        track(source::getIdle, source::getActive, source::getWaitCount);
    }

    @Override
    public String title() {
        return name + "-pool";
    }
}
