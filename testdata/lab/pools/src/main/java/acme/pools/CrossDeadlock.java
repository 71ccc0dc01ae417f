package acme.pools;

import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Scenario;
import lab.Truth;

/** Some requests hold a connection of one library and want one of another; the rest do the reverse. */
public final class CrossDeadlock implements Scenario {
    @Override
    public void provoke() throws Exception {
        BlockingPool<?> database = (BlockingPool<?>) Pool.open(Lab.option("first"), "orders");
        BlockingPool<?> cache = (BlockingPool<?>) Pool.open(Lab.option("second"), "prices");
        Lab.check(database.waitsForever() && cache.waitsForever(), "both pools must wait without a limit");
        CountDownLatch bothDry = new CountDownLatch(database.room() + cache.room());
        Shapes.holdAndAsk(database, bothDry, cache);
        Shapes.holdAndAsk(cache, bothDry, database);
        database.ledger().finding("deadlock").await(database.room(), cache.room());
        cache.ledger().finding("deadlock").await(cache.room(), database.room());
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }
}
