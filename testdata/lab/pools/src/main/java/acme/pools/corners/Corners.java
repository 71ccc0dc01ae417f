package acme.pools.corners;

import acme.pools.Peek;
import acme.pools.Pool;
import acme.pools.jdbc.Database;
import com.alibaba.druid.pool.DruidDataSource;
import com.mchange.v2.c3p0.ComboPooledDataSource;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.SocketChannel;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Collections;
import java.util.concurrent.Executors;
import javax.sql.DataSource;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** Pools that hang while they start, check a member or take one back. Each one's borrowers are named after it. */
public final class Corners implements Scenario {
    private static final int BORROWERS = 2 * Pool.CAPACITY;
    private static final String ENDLESS_QUERY = "SELECT pg_sleep(3600)";

    private ServerSocket silent;

    @Override
    public void provoke() throws Exception {
        silent = new ServerSocket(0, 100, InetAddress.getByName(Lab.HOST));
        String silentUrl = "jdbc:postgresql://" + Lab.HOST + ":" + silent.getLocalPort() + "/shop?sslmode=disable";
        loseDruidsCount();
        borrowFrom("druid-start", druid(silentUrl));
        borrowFrom("tomcat-start", tomcat(silentUrl));
        hangInTomcatsCheck();
        hangInC3p0sIdleTest();
        hangOnReturn();
        Truth.moving();
        Truth.stuckIsDebatable();
    }

    private static void borrowFrom(String name, DataSource source) {
        Beans.put(name, source);
        Threads.start(name, BORROWERS, () -> {
            source.getConnection();
            Lab.check(false, name + " has lent a connection");
        });
    }

    private static DruidDataSource druid(String url) {
        DruidDataSource source = new DruidDataSource();
        source.setUrl(url);
        source.setUsername(Database.USER);
        source.setInitialSize(Pool.CAPACITY);
        source.setMaxActive(Pool.CAPACITY);
        source.setMaxWait(Pool.HOUR_MILLIS);
        return source;
    }

    private static org.apache.tomcat.jdbc.pool.DataSource tomcat(String url) {
        org.apache.tomcat.jdbc.pool.DataSource source = new org.apache.tomcat.jdbc.pool.DataSource();
        source.setDriverClassName("org.postgresql.Driver");
        source.setUrl(url);
        source.setUsername(Database.USER);
        source.setInitialSize(Pool.CAPACITY);
        source.setMaxActive(Pool.CAPACITY);
        source.setMaxWait(Pool.HOUR_MILLIS);
        return source;
    }

    private static void hangInTomcatsCheck() throws Exception {
        org.apache.tomcat.jdbc.pool.DataSource source = tomcat(Database.postgres("tomcat-check").url);
        source.createPool();
        source.setTestOnBorrow(true);
        source.setValidationInterval(0);
        source.setValidationQuery(ENDLESS_QUERY);
        borrowFrom("tomcat-check", source);
    }

    private static void hangInC3p0sIdleTest() throws Exception {
        ComboPooledDataSource source = new ComboPooledDataSource();
        source.setJdbcUrl(Database.postgres("c3p0-test").url);
        source.setUser(Database.USER);
        source.setIdleConnectionTestPeriod(1);
        source.setPreferredTestQuery(ENDLESS_QUERY);
        source.setCheckoutTimeout(1000);
        source.getConnection().close();
        Lab.pause(4000);
        borrowFrom("c3p0-test", source);
    }

    /** Each member says goodbye over a channel as it goes back, and the wait's limit means "never". */
    private void hangOnReturn() {
        GenericObjectPool<SocketChannel> pool = new GenericObjectPool<>(new BasePooledObjectFactory<SocketChannel>() {
            @Override
            public SocketChannel create() throws Exception {
                return SocketChannel.open(silent.getLocalSocketAddress());
            }

            @Override
            public PooledObject<SocketChannel> wrap(SocketChannel channel) {
                return new DefaultPooledObject<>(channel);
            }

            @Override
            public void passivateObject(PooledObject<SocketChannel> member) throws Exception {
                member.getObject().socket().getInputStream().read();
            }
        });
        Beans.put("return", pool).setMaxTotal(Pool.CAPACITY);
        pool.setMaxWaitMillis(Long.MAX_VALUE);
        Threads.start("return", BORROWERS, () -> pool.returnObject(pool.borrowObject()));
    }

    /** Druid 1.1.20 does not count a creation down if it ends while the pool is full, as after a keep-alive round. */
    private static void loseDruidsCount() throws Exception {
        String url = Database.postgres("druid-count").url;
        DruidDataSource source = druid(url);
        source.setMinIdle(Pool.CAPACITY);
        source.setCreateScheduler(Executors.newScheduledThreadPool(Pool.CAPACITY));
        source.setKeepAlive(true);
        source.setValidationQuery("SELECT pg_sleep(0.1)");
        source.setConnectionInitSqls(Collections.singleton("SELECT pg_sleep(1)"));
        source.setTimeBetweenEvictionRunsMillis(1000);
        source.setKeepAliveBetweenTimeMillis(1500);
        source.init();
        while (Peek.counter(source, "createTaskCount").read() < source.getMaxCreateTaskCount()) {
            Lab.await("a keep-alive round has taken every member", () -> source.getPoolingCount() == 0);
            source.getConnection().close();
            Lab.pause(1500);
        }
        try (Connection admin = DriverManager.getConnection(Database.postgres("admin").url, Database.USER, Lab.PASSWORD);
                Statement statement = admin.createStatement()) {
            statement.execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'druid-count'");
        }
        Lab.pause(4000);
        borrowFrom("druid-count", source);
    }
}
