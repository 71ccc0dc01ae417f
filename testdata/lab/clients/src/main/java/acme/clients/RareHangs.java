package acme.clients;

import com.alibaba.druid.pool.DruidDataSource;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Traffic;
import org.apache.commons.dbcp2.BasicDataSource;
import org.apache.commons.pool2.impl.GenericObjectPool;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** Hangs that each need a setting of their own. With `mended`, each does what a report advises. */
public final class RareHangs implements Scenario {
    private static final int CLIENTS = 2 * Parts.CAPACITY;
    private static final boolean MENDED = Lab.flag("mended");

    private volatile boolean isServerDown;

    @Override
    public void provoke() throws Exception {
        Traffic.start("client", CLIENTS, requestOf(Lab.option("hang")));
    }

    private Task requestOf(String hang) throws Exception {
        switch (hang) {
            case "row-lock-and-borrow":
                return borrowWithARowLock();
            case "own-row-lock":
                return updateOneRowTwice();
            case "saturated":
                return queueForTooFew();
            case "druid-read":
                return queryThroughDruid();
            case "silent-login":
                return logInToASilentServer();
            case "failing-checks":
                return borrowFromASickRedis();
            case "stranded":
                return waitThroughAnOutage();
            case "pinned":
                return pinEveryCarrier();
            case "event-loop":
                return blockTheLoop();
            default:
                return Catalogue::use;
        }
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static BasicDataSource sourceWithOneRow(int capacity) throws SQLException {
        BasicDataSource source = Beans.put("source", new BasicDataSource());
        source.setUrl(Urls.jdbc("postgresql"));
        source.setMaxTotal(capacity);
        try (Connection connection = source.getConnection()) {
            execute(connection, "create table stock as select 0 as n");
        }
        return source;
    }

    private static Task updateOneRowTwice() throws SQLException {
        BasicDataSource source = sourceWithOneRow(2 * CLIENTS);
        return () -> {
            try (Connection first = source.getConnection();
                    Connection second = source.getConnection()) {
                first.setAutoCommit(false);
                execute(first, "update stock set n = n + 1");
                execute(MENDED ? first : second, "update stock set n = n - 1");
                first.commit();
            }
        };
    }

    /** Only a request that has not had to queue counts. */
    private static Task queueForTooFew() {
        GenericObjectPool<StringBuilder> pool = Beans.put("pool", Parts.plainPool());
        pool.setMaxTotal(Lab.number("capacity"));
        return () -> {
            long start = System.nanoTime();
            StringBuilder member = pool.borrowObject();
            long waited = Duration.ofNanos(System.nanoTime() - start).toMillis();
            Lab.pause(MENDED ? 0 : 500);
            pool.returnObject(member);
            Lab.pause(MENDED ? 500 : 0);
            Lab.check(waited < 200, "the request has had to queue");
        };
    }

    /** Druid puts its own time-out on each connection, whatever the URL says. A request that fails has ended too. */
    private static Task queryThroughDruid() {
        DruidDataSource source = Beans.put("source", new DruidDataSource());
        source.setUrl(Urls.jdbc("mysql"));
        source.setDriverClassName(Urls.driverClass("mysql"));
        source.setMaxActive(Parts.CAPACITY);
        source.setSocketTimeout(MENDED ? 1000 : 3_600_000);
        return () -> Traffic.succeeds(() -> {
            try (Connection connection = source.getConnection()) {
                execute(connection, "select sleep(3600)");
            }
        });
    }

    private static Task borrowWithARowLock() throws SQLException {
        BasicDataSource source = sourceWithOneRow(Parts.CAPACITY);
        return () -> {
            try (Connection connection = source.getConnection()) {
                connection.setAutoCommit(false);
                execute(connection, "update stock set n = n + 1");
                Lab.pause(500);
                if (!MENDED) {
                    source.getConnection().close();
                }
                connection.commit();
            }
        };
    }

    /** A request that fails has ended too. */
    private static Task logInToASilentServer() throws Exception {
        ServerSocket listener = Beans.put("listener", new ServerSocket(0, 1000, InetAddress.getByName(Lab.HOST)));
        String server = Lab.HOST + ":" + listener.getLocalPort();
        String url = "jdbc:postgresql://" + server + "/shop?sslmode=disable&socketTimeout=" + (MENDED ? 1 : 0);
        GenericObjectPool<Connection> connections = Beans.put("pool", Parts.poolOf(() -> DriverManager.getConnection(url)));
        return () -> Traffic.succeeds(connections::borrowObject);
    }

    private static Task borrowFromASickRedis() throws Exception {
        JedisPoolConfig settings = new JedisPoolConfig();
        settings.setTestOnBorrow(true);
        JedisPool pool = Beans.put("pool", new JedisPool(settings, Lab.HOST, Lab.number("redis.port"), 2000, Lab.PASSWORD));
        Lab.request("redis.break-disk");
        Traffic.succeeds(pool::getResource);
        if (MENDED) {
            Lab.request("redis.mend-disk");
        }
        return () -> pool.getResource().close();
    }

    /** The holders throw their members away while no new one can be made, so nothing wakes those who wait. */
    private Task waitThroughAnOutage() throws Exception {
        GenericObjectPool<Object> pool = Beans.put("pool", Parts.poolOf(() -> {
            Lab.check(!isServerDown, "the server is down");
            return new Object();
        }));
        if (MENDED) {
            pool.setMinIdle(1);
            pool.setTimeBetweenEvictionRuns(Duration.ofSeconds(1));
        }
        Object[] members = {pool.borrowObject(), pool.borrowObject(), pool.borrowObject()};
        Threads.start("outage", () -> {
            Lab.await("every client waits", () -> pool.getNumWaiters() == CLIENTS);
            isServerDown = true;
            for (Object member : members) {
                Traffic.succeeds(() -> pool.invalidateObject(member));
            }
            isServerDown = false;
        });
        return () -> pool.returnObject(pool.borrowObject());
    }

    /** Each holder of a permit naps, and then finds no carrier, since those who want a permit have pinned them all. */
    private static Task pinEveryCarrier() throws Exception {
        Object executor = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        Semaphore permit = new Semaphore(1);
        return () -> ((ExecutorService) executor).submit(Threads.job(() -> {
            ReentrantLock lock = new ReentrantLock();
            if (MENDED) {
                lock.lock();
                permit.acquire();
                lock.unlock();
            } else {
                synchronized (lock) {
                    permit.acquire();
                }
            }
            Thread.sleep(100);
            permit.release();
        })).get();
    }

    private static Task blockTheLoop() {
        EventLoopGroup loop = new NioEventLoopGroup(1);
        Runnable awaitSettings = Threads.job(() -> new CountDownLatch(1).await());
        loop.execute(MENDED ? () -> Executors.newSingleThreadExecutor().execute(awaitSettings) : awaitSettings);
        return () -> loop.submit(() -> {}).get();
    }

    /** Its initialiser waits for a thread that needs the class. */
    private static final class Catalogue {
        static {
            Thread loader = Threads.start("loader", Catalogue::use);
            Traffic.succeeds(() -> loader.join(MENDED ? 1 : 0));
        }

        static void use() {}
    }
}
