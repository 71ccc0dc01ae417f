package acme.clients;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import javax.sql.DataSource;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** For each driver, a pool whose first holder is parked with a row lock. The record has the server's own session ids. */
public final class Sessions implements Scenario {
    private static final int BLOCKED = 2;
    /** From the fifth use on, PostgreSQL's driver sends only a statement's name. */
    private static final int USES = 6;

    private final Map<String, Object> record = new LinkedHashMap<>();

    @Override
    public void provoke() throws Exception {
        TdsServer.start();
        for (String driver : new String[] {"postgresql", "mysql", "mariadb", "sqlserver"}) {
            hang(driver);
        }
        Truth.verdict("idle-in-transaction");
        Truth.moving();
        Truth.stuckIsDebatable();
        Truth.afterwards(() -> record);
    }

    private void hang(String driver) throws Exception {
        HikariDataSource pool = Beans.put(driver, new HikariDataSource());
        pool.setPoolName(driver);
        pool.setDriverClassName(Urls.driverClass(driver));
        pool.setJdbcUrl(Urls.jdbc(driver) + (driver.equals("postgresql") ? "" : "useServerPrepStmts=false"));
        pool.setMaximumPoolSize(BLOCKED + 1);
        pool.setConnectionTimeout(600_000);
        if (!driver.equals("sqlserver")) {
            try (Connection connection = pool.getConnection(); Statement setUp = connection.createStatement()) {
                setUp.execute("create table stock_" + driver + " (id int primary key, note varchar(40))");
                setUp.execute("insert into stock_" + driver + " values (1, '')");
            }
        }
        CompletableFuture<Long> owner = new CompletableFuture<>();
        Threads.start(driver + "-owner", () -> lockAndPark(driver, pool, owner));
        record.put(driver + " owner", owner.get());

        TreeSet<Long> blocked = new TreeSet<>();
        CountDownLatch allAsk = new CountDownLatch(BLOCKED);
        Threads.start(driver + "-blocked", BLOCKED, () -> {
            try (Connection connection = pool.getConnection()) {
                synchronized (blocked) {
                    blocked.add(sessionOf(driver, connection));
                }
                allAsk.countDown();
                update(driver, connection);
            }
        });
        allAsk.await();
        record.put(driver + " blocked", blocked);
        Threads.start(driver + "-waiter", () -> pool.getConnection().close());
    }

    private static void lockAndPark(String driver, DataSource pool, CompletableFuture<Long> owner) throws Exception {
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            long session = sessionOf(driver, connection);
            for (int use = 0; use < (driver.equals("sqlserver") ? 1 : USES); use++) {
                update(driver, connection);
            }
            owner.complete(driver.equals("sqlserver") ? TdsServer.owner : session);
            new CountDownLatch(1).await();
        }
    }

    private static void update(String driver, Connection connection) throws SQLException {
        String sql = "update stock_" + driver + " set note = ? where id = 1 and note <> 'not " + Lab.PASSWORD + "'";
        try (PreparedStatement update = connection.prepareStatement(sql)) {
            update.setString(1, Lab.PASSWORD);
            update.execute();
        }
    }

    /** 0 for the stand-in, which answers no queries. */
    private static long sessionOf(String driver, Connection connection) throws SQLException {
        if (driver.equals("sqlserver")) {
            return 0;
        }
        String sql = driver.equals("postgresql") ? "select pg_backend_pid()" : "select connection_id()";
        try (Statement query = connection.createStatement(); ResultSet row = query.executeQuery(sql)) {
            row.next();
            return row.getLong(1);
        }
    }
}
