package acme.pools.boot;

import acme.pools.Pool;
import acme.pools.Shapes;
import acme.pools.jdbc.Database;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import java.util.concurrent.CountDownLatch;
import lab.Beans;
import lab.Lab;
import lab.Ledger;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** Every connection belongs to a transaction that is suspended while an inner one waits for its own. */
public final class RequiresNew implements Scenario {
    @Override
    public void provoke() {
        Database database = Database.postgres("shop");
        ApplicationContext context = Beans.put("context", SpringApplication.run(
                Shop.class,
                "--spring.main.banner-mode=off",
                "--logging.level.root=error",
                "--spring.datasource.url=" + database.url,
                "--spring.datasource.username=" + Database.USER,
                "--spring.datasource.password=" + Lab.PASSWORD,
                "--spring.datasource.hikari.pool-name=shop-pool",
                "--spring.datasource.hikari.maximum-pool-size=" + Pool.CAPACITY,
                "--spring.datasource.hikari.connection-timeout=" + Pool.HOUR_MILLIS,
                "--spring.datasource.hikari.leak-detection-threshold=5000"));
        context.getBean(JdbcTemplate.class).execute(Database.QUERY);
        HikariPoolMXBean pool = context.getBean(HikariDataSource.class).getHikariPoolMXBean();
        Ledger ledger = Truth.pool(
                        database.endpoint, Pool.CAPACITY, pool::getIdleConnections, pool::getActiveConnections)
                .waitersCountedBy(pool::getThreadsAwaitingConnection)
                .finding("timed-deadlock");

        OrderService orders = context.getBean(OrderService.class);
        CountDownLatch dry = new CountDownLatch(Pool.CAPACITY);
        Threads.start("request", Shapes.WORKERS, () -> {
            ledger.asking();
            orders.placeOrder(() -> {
                ledger.got();
                Lab.meet(dry);
                ledger.asking();
            });
        });
        ledger.await(Pool.CAPACITY, Shapes.WORKERS);
        Truth.verdict("timed-deadlock");
        Truth.mentions("placeOrder", "recordAudit", "shop-pool");
    }
}
