package acme.clients;

import com.alibaba.druid.pool.DruidDataSource;
import com.amazonaws.ClientConfiguration;
import com.amazonaws.services.s3.AmazonS3;
import com.mchange.v2.c3p0.ComboPooledDataSource;
import com.zaxxer.hikari.HikariDataSource;
import java.util.concurrent.Callable;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Traffic;
import lab.Truth;
import org.apache.commons.dbcp2.BasicDataSource;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** An export drains a pool. With `traced`, the pool is set up as a report advises, to record who borrows. */
public final class UntracedLeak implements Scenario {
    private static final int HOUR_SECONDS = 3600;

    private final boolean traced = Lab.flag("traced");

    @Override
    public void provoke() throws Exception {
        Callable<AutoCloseable> pool = Beans.put("pool", open(Lab.option("library")));
        pool.call().close();
        Lab.collectGarbage();
        for (int loan = 0; loan < Parts.CAPACITY; loan++) {
            exportOrders(pool);
        }
        Traffic.start("worker", 2, () -> pool.call().close());
        Truth.verdict(Lab.flag("mended") ? "healthy" : "leak");
    }

    private static void exportOrders(Callable<AutoCloseable> pool) throws Exception {
        AutoCloseable loan = pool.call();
        if (Lab.flag("mended")) {
            loan.close();
        }
    }

    private Callable<AutoCloseable> open(String library) {
        switch (library) {
            case "hikari":
                return hikari()::getConnection;
            case "dbcp2":
                return dbcp2()::getConnection;
            case "druid":
                return druid()::getConnection;
            case "tomcat-jdbc":
                return tomcat()::getConnection;
            case "c3p0":
                return c3p0()::getConnection;
            case "s3":
                AmazonS3 s3 = Parts.s3(
                        new ClientConfiguration().withMaxConnections(Parts.CAPACITY).withConnectionTimeout(0));
                return () -> s3.getObject("pictures", "cat");
            default:
                return plain();
        }
    }

    private HikariDataSource hikari() {
        HikariDataSource source = new HikariDataSource();
        source.setJdbcUrl(Urls.jdbc("postgresql"));
        source.setMaximumPoolSize(Parts.CAPACITY);
        source.setLeakDetectionThreshold(traced ? 10_000 : 0);
        return source;
    }

    private BasicDataSource dbcp2() {
        BasicDataSource source = new BasicDataSource();
        source.setUrl(Urls.jdbc("postgresql"));
        source.setMaxTotal(Parts.CAPACITY);
        source.setLogAbandoned(traced);
        source.setRemoveAbandonedOnBorrow(traced);
        source.setRemoveAbandonedTimeout(HOUR_SECONDS);
        return source;
    }

    private DruidDataSource druid() {
        DruidDataSource source = new DruidDataSource();
        source.setUrl(Urls.jdbc("postgresql"));
        source.setMaxActive(Parts.CAPACITY);
        source.setRemoveAbandoned(traced);
        source.setRemoveAbandonedTimeout(HOUR_SECONDS);
        return source;
    }

    private org.apache.tomcat.jdbc.pool.DataSource tomcat() {
        org.apache.tomcat.jdbc.pool.DataSource source = new org.apache.tomcat.jdbc.pool.DataSource();
        source.setDriverClassName(Urls.driverClass("postgresql"));
        source.setUrl(Urls.jdbc("postgresql"));
        source.setInitialSize(0);
        source.setMaxActive(Parts.CAPACITY);
        source.setLogAbandoned(traced);
        return source;
    }

    private ComboPooledDataSource c3p0() {
        ComboPooledDataSource source = new ComboPooledDataSource();
        source.setJdbcUrl(Urls.jdbc("postgresql"));
        source.setMaxPoolSize(Parts.CAPACITY);
        source.setDebugUnreturnedConnectionStackTraces(traced);
        source.setUnreturnedConnectionTimeout(traced ? HOUR_SECONDS : 0);
        return source;
    }

    private Callable<AutoCloseable> plain() {
        GenericObjectPool<StringBuilder> pool = Parts.plainPool();
        if (traced) {
            AbandonedConfig settings = new AbandonedConfig();
            settings.setLogAbandoned(true);
            pool.setAbandonedConfig(settings);
        }
        return () -> {
            StringBuilder member = pool.borrowObject();
            return () -> pool.returnObject(member);
        };
    }
}
