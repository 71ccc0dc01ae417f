package acme.pools.jdbc;

import acme.pools.Pool;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Truth;

/** One transaction locks a row and wants a second connection; the holders of all the others wait for that row. */
public final class HikariRowLock implements Scenario {
    private static final String UPDATE = "UPDATE stock SET note = '" + Lab.PASSWORD + "'";
    private static final int LATE = 2;

    private final Hikari pool = new Hikari("stock");
    private final CountDownLatch rowLocked = new CountDownLatch(1);
    private final CountDownLatch othersBlocked = new CountDownLatch(1);

    public HikariRowLock() throws SQLException {}

    @Override
    public void provoke() throws Exception {
        try (Connection connection = pool.source.getConnection()) {
            JdbcPool.execute(connection, "CREATE TABLE stock AS SELECT 'new'::text AS note");
        }
        Threads.start("checkout-first", () -> reserve(() -> {
            rowLocked.countDown();
            othersBlocked.await();
            pool.query();
        }));
        rowLocked.await();
        Threads.start("checkout", Pool.CAPACITY - 1, () -> reserve(() -> {}));
        Sessions.await(pool.database, Pool.CAPACITY - 1, "transactionid", "tuple");
        othersBlocked.countDown();
        Threads.start("checkout-late", LATE, pool::query);
        pool.ledger().finding("database-deadlock").await(Pool.CAPACITY, 1 + LATE);
        Truth.verdict("database-deadlock");
    }

    private void reserve(Task beforeCommit) throws Exception {
        try (Connection connection = pool.connection()) {
            connection.setAutoCommit(false);
            JdbcPool.execute(connection, UPDATE);
            beforeCommit.run();
            connection.commit();
            pool.ledger().returned();
        }
    }
}
