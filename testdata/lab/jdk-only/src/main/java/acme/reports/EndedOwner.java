package acme.reports;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** A thread ends without unlocking. The one that needs the lock tries again and again. */
public final class EndedOwner implements Scenario {
    private final ReentrantLock rates = new ReentrantLock();

    @Override
    public void provoke() throws Exception {
        Threads.start("loader", rates::lock).join();
        Threads.awaitIn(Threads.start("refresh", this::refresh), "refresh", Thread.State.TIMED_WAITING);
        Truth.verdict("workers-stalled");
        Truth.mentions("Its owner has ended");
        Truth.hasNoPool();
    }

    private void refresh() throws InterruptedException {
        while (!rates.tryLock(1, TimeUnit.MINUTES)) {
            Thread.yield();
        }
    }
}
