package acme.boot;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import lab.Lab;
import lab.Scenario;
import lab.Truth;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;

/** An idle service whose heap is mostly an H2 database, which every pooled connection reaches. */
public final class InMemoryDatabase implements Scenario {
    private static final int ROWS_PER_INSERT = 10_000;

    @Override
    public void provoke() {
        HikariDataSource source = Boot.start(
                        Application.class,
                        "spring.datasource.url=jdbc:h2:mem:orders",
                        "spring.datasource.password=" + Lab.PASSWORD)
                .getBean(HikariDataSource.class);
        fill(new JdbcTemplate(source), Lab.number("rows"));
        HikariPoolMXBean pool = source.getHikariPoolMXBean();
        Lab.await("the pool is full", () -> pool.getIdleConnections() == source.getMaximumPoolSize());
        Truth.pool(null, source.getMaximumPoolSize(), pool::getIdleConnections, pool::getActiveConnections)
                .waitersCountedBy(pool::getThreadsAwaitingConnection);
        Truth.verdict("healthy");
    }

    private static void fill(JdbcTemplate database, int rows) {
        database.execute("CREATE TABLE orders"
                + " (id BIGINT PRIMARY KEY, customer VARCHAR, address VARCHAR, cents INT, placed TIMESTAMP)");
        String insert = "INSERT INTO orders SELECT x, 'customer-' || x, x || ' Harbour Road, Newport', x * 7,"
                + " DATEADD(SECOND, x, LOCALTIMESTAMP) FROM SYSTEM_RANGE(?, ?)";
        for (int first = 0; first < rows; first += ROWS_PER_INSERT) {
            database.update(insert, first, first + ROWS_PER_INSERT - 1);
        }
    }

    @EnableAutoConfiguration(exclude = RedisAutoConfiguration.class)
    static class Application {}
}
