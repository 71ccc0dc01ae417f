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
import lab.Work;

/**
 * Looks like a nested borrow, but its holders only compute. Earlier borrowers still reach the entries that they gave back,
 * through closed proxies and Hikari's thread-local lists, while running threads hold those entries now.
 */
public final class HikariStaleReferences implements Scenario {
    private final Hikari pool = new Hikari("reports");
    private final CountDownLatch allBorrowed = new CountDownLatch(Pool.CAPACITY);
    private final CountDownLatch allReturned = new CountDownLatch(Pool.CAPACITY);
    private final CountDownLatch lentAgain = new CountDownLatch(Pool.CAPACITY);
    private final CountDownLatch tomorrow = new CountDownLatch(1);

    public HikariStaleReferences() throws SQLException {}

    @Override
    public void provoke() throws Exception {
        // Borrowing again empties a thread's list, so only the resting threads keep theirs.
        Threads.start("returning", Pool.CAPACITY / 2, () -> keepClosedProxy(pool::query));
        Threads.start("resting", Pool.CAPACITY / 2, () -> keepClosedProxy(tomorrow::await));
        allReturned.await();
        Threads.start("working", Pool.CAPACITY, () -> pool.use(() -> {
            lentAgain.countDown();
            Work.compute();
        }));
        pool.ledger().finding("holders-stalled").await(Pool.CAPACITY, Pool.CAPACITY / 2);
        Truth.verdict("holders-stalled");
    }

    private void keepClosedProxy(Task next) throws Exception {
        Connection connection = pool.connection();
        Lab.meet(allBorrowed);
        pool.ledger().returned();
        connection.close();
        allReturned.countDown();
        lentAgain.await();
        next.run();
        Lab.check(connection.isClosed(), "the proxy is open again");
    }
}
