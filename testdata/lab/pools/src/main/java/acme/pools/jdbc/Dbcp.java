package acme.pools.jdbc;

import acme.pools.Peek;
import java.sql.SQLException;
import java.util.Properties;
import javax.sql.DataSource;
import lab.Lab;

/** The three editions of DBCP take the same settings. Statement pooling gives each connection a pool of its own. */
abstract class Dbcp extends JdbcPool<DataSource> {
    Dbcp(String name, DataSource source, String pathToWaiters) throws SQLException {
        super(name, source, Database.chosen(name));
        source.getConnection().close();
        track(
                Peek.counter(source, "getNumIdle()"),
                Peek.counter(source, "getNumActive()"),
                Peek.counter(source, "connectionPool." + pathToWaiters));
    }

    static Properties settings(String name, String capacityKey) {
        Database database = Database.chosen(name);
        Properties settings = new Properties();
        settings.setProperty("driverClassName", database.driver);
        settings.setProperty("url", database.url);
        settings.setProperty("username", Database.USER);
        settings.setProperty("password", Lab.PASSWORD);
        settings.setProperty("connectionProperties", Database.SECRET_PROPERTY + "=" + Lab.PASSWORD);
        settings.setProperty("poolPreparedStatements", "true");
        settings.setProperty(capacityKey, String.valueOf(CAPACITY));
        return settings;
    }
}
