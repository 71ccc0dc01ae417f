package acme.pools.mongo;

import acme.pools.Pool;
import java.util.Arrays;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** The server is frozen. Two threads hang in the handshakes that maxConnecting allows, and two wait for their turn. */
public final class SlowHandshakes implements Scenario {
    private static final int MAX_CONNECTING = 2;

    @Override
    public void provoke() throws Exception {
        Mongo pool = Beans.put("catalog", new Mongo("catalog"));
        Lab.request("mongodb.freeze");
        for (int number = 1; number <= MAX_CONNECTING; number++) {
            Thread opener = Threads.start("opening-" + number, () -> pool.find(() -> {}));
            Lab.await("a handshake hangs", () -> isInHandshake(opener));
        }
        Threads.start("queued", Pool.CAPACITY - MAX_CONNECTING, pool::query);
        Lab.await("every permit is taken", () -> pool.permitsTaken() == Pool.CAPACITY);
        pool.ledger().finding("creator-stuck").await(0, Pool.CAPACITY - MAX_CONNECTING);
        Truth.verdict("creator-stuck");
    }

    private static boolean isInHandshake(Thread thread) {
        return Arrays.stream(thread.getStackTrace()).anyMatch(frame -> frame.getMethodName().equals("startHandshake"));
    }
}
