package acme.generated;

import com.alibaba.druid.pool.DruidDataSource;
import com.mchange.v2.c3p0.ComboPooledDataSource;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import lab.Lab;
import org.apache.commons.dbcp2.BasicDataSource;

/** The JDBC pools, in front of a real PostgreSQL. */
final class JdbcLender implements Lender {
    private static final String DRIVER = "org.postgresql.Driver";

    /** The server ends the query of a client that has gone, so that runs can share it. */
    private static final String URL = "jdbc:postgresql://" + Lab.HOST + ":" + Lab.number("postgres.port")
            + "/postgres?sslmode=disable&options=-c%20client_connection_check_interval=500"
            + "&socketTimeout=" + Lab.number("read-timeout") / 1000
            + "&user=app&password=" + Lab.PASSWORD;

    private final DataSource source;

    JdbcLender(String library, int capacity, int waitMillis) {
        switch (library) {
            case "hikari":
                source = hikari(capacity, waitMillis);
                break;
            case "dbcp2":
                source = dbcp2(capacity, waitMillis);
                break;
            case "druid":
                source = druid(capacity, waitMillis);
                break;
            case "tomcat-jdbc":
                source = tomcat(capacity, waitMillis);
                break;
            case "c3p0":
                source = c3p0(capacity, waitMillis);
                break;
            default:
                throw new IllegalArgumentException("no library named " + library);
        }
    }

    @Override
    public Object borrow() throws SQLException {
        return source.getConnection();
    }

    @Override
    public void giveBack(Object connection) throws SQLException {
        ((Connection) connection).close();
    }

    @Override
    public void query(Object connection, int millis) throws SQLException {
        try (Statement statement = ((Connection) connection).createStatement()) {
            statement.execute("SELECT pg_sleep(" + millis / 1000.0 + ")");
        }
    }

    private static DataSource hikari(int capacity, int waitMillis) {
        HikariDataSource source = new HikariDataSource();
        source.setJdbcUrl(URL);
        source.setMaximumPoolSize(capacity);
        source.setConnectionTimeout(Math.max(waitMillis, 0));
        return source;
    }

    private static DataSource dbcp2(int capacity, int waitMillis) {
        BasicDataSource source = new BasicDataSource();
        source.setUrl(URL);
        source.setMaxTotal(capacity);
        source.setMaxWaitMillis(waitMillis);
        source.setTestOnBorrow(false);
        return source;
    }

    private static DataSource druid(int capacity, int waitMillis) {
        DruidDataSource source = new DruidDataSource();
        // Druid reads the URL's time-out too, and takes its seconds for milliseconds.
        source.setUrl(URL.replaceAll("&socketTimeout=\\d+", ""));
        source.setSocketTimeout(Activities.HOUR_MILLIS);
        source.setMaxActive(capacity);
        source.setMaxWait(waitMillis);
        source.setTestWhileIdle(false);
        return source;
    }

    private static DataSource tomcat(int capacity, int waitMillis) {
        org.apache.tomcat.jdbc.pool.DataSource source = new org.apache.tomcat.jdbc.pool.DataSource();
        source.setDriverClassName(DRIVER);
        source.setUrl(URL);
        source.setInitialSize(0);
        source.setMinIdle(0);
        source.setMaxIdle(capacity);
        source.setMaxActive(capacity);
        source.setMaxWait(waitMillis);
        return source;
    }

    private static DataSource c3p0(int capacity, int waitMillis) {
        ComboPooledDataSource source = new ComboPooledDataSource();
        source.setJdbcUrl(URL);
        source.setInitialPoolSize(capacity);
        source.setMinPoolSize(capacity);
        source.setMaxPoolSize(capacity);
        source.setCheckoutTimeout(Math.max(waitMillis, 0));
        return source;
    }
}
