package acme.sessions;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Truth;
import lab.Work;

/** Holders wait on a semaphore and a latch that the pool's waiter seems to own. A running thread will open both. */
public final class OwnerlessWaits implements Scenario {
    private final Sessions sessions = new Sessions(2);
    private final Semaphore permits = new Semaphore(1);
    private final CountDownLatch warmedUp = new CountDownLatch(1);
    private final CountDownLatch allHold = new CountDownLatch(3);

    @Override
    public void provoke() {
        Threads.start("uploader", this::upload);
        Threads.start("warm-up", this::warmUp);
        Thread throttled = Threads.start("throttled", () -> holding(permits::acquire));
        Thread early = Threads.start("early-bird", () -> holding(warmedUp::await));
        sessions.ledger.await(2, 1);
        Threads.awaitIn(throttled, "acquire", Thread.State.WAITING);
        Threads.awaitIn(early, "await", Thread.State.WAITING);
        Truth.verdict("holders-stalled");
    }

    private void upload() throws Exception {
        permits.acquire();
        Lab.meet(allHold);
        sessions.query();
        permits.release();
    }

    private void warmUp() {
        Work.compute();
        permits.release();
        warmedUp.countDown();
    }

    private void holding(Task task) throws Exception {
        Session session = sessions.borrow();
        Lab.meet(allHold);
        task.run();
        sessions.giveBack(session);
    }
}
