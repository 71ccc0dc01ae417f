package acme.fibers;

import acme.fibers.Channels.Channel;
import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Scenario;
import lab.Truth;

/** On JDK 21, waiters inside synchronized pin every carrier, so the holders are ready to run but never do. */
public final class PinnedCarriers implements Scenario {
    private static final int CAPACITY = 3;
    private static final ThreadLocal<Channel> BOUND = new ThreadLocal<>();

    private final Channels channels = new Channels(CAPACITY);
    private final CountDownLatch replyArrived = new CountDownLatch(1);

    @Override
    public void provoke() {
        int carriers = Integer.getInteger("jdk.virtualThreadScheduler.parallelism");
        VirtualThreads.start("caller", CAPACITY, this::call);
        channels.ledger.await(CAPACITY, 0);
        VirtualThreads.start("auditor", carriers, () -> new AuditLog().append());
        channels.ledger.await(CAPACITY, carriers);
        replyArrived.countDown();
        Lab.pause(1000);
        Lab.check(channels.ledger.holders().size() == CAPACITY, "this JDK does not pin inside synchronized");
        Truth.mentions("pinned");
        Truth.stuckIsDebatable();
    }

    private void call() throws Exception {
        BOUND.set(channels.borrow());
        replyArrived.await();
        channels.giveBack(BOUND.get());
    }

    private final class AuditLog {
        synchronized void append() throws Exception {
            channels.send();
        }
    }
}
