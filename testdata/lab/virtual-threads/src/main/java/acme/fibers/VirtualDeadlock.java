package acme.fibers;

import acme.fibers.Channels.Channel;
import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Scenario;
import lab.Truth;

/** A nested borrow on virtual threads, with any number more queued behind it. */
public final class VirtualDeadlock implements Scenario {
    private static final int CAPACITY = 4;
    private static final ThreadLocal<Channel> BOUND = new ThreadLocal<>();

    private final Channels channels = new Channels(CAPACITY);
    private final CountDownLatch allHold = new CountDownLatch(CAPACITY);

    @Override
    public void provoke() {
        int threads = Lab.number("threads");
        VirtualThreads.start("relay", CAPACITY, this::relay);
        channels.ledger.await(CAPACITY, CAPACITY);
        VirtualThreads.start("request", threads - CAPACITY, channels::send);
        channels.ledger.await(CAPACITY, threads);
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }

    private void relay() throws Exception {
        Channel inbound = channels.borrow();
        if (Lab.flag("thread-local")) {
            BOUND.set(inbound);
        }
        Lab.meet(allHold);
        channels.send();
        channels.giveBack(inbound);
    }
}
