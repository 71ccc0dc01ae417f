package acme.sessions;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import org.apache.commons.pool2.impl.AbandonedConfig;

/** Three pools in which every holder seems to wait for more. Nobody is stuck: each has a way out in an hour. */
public final class WaysOut implements Scenario {
    private static final BlockingQueue<Job> JOBS = new LinkedBlockingQueue<>();

    private final Sessions handedOn = new Sessions(2);
    private final Sessions cancelled = new Sessions(2);
    private final Sessions reclaimed = new Sessions(2);
    private final CountDownLatch allHold = new CountDownLatch(6);
    private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(1, Threads.named("timer"));

    @Override
    public void provoke() {
        Threads.start("producer", 2, this::produce);
        Threads.start("consumer", () -> {
            Lab.pause(3_600_000);
            handedOn.pool.returnObject(JOBS.take().session);
        });

        ExecutorService workers = Executors.newFixedThreadPool(2, Threads.named("cancelled"));
        for (int number = 0; number < 2; number++) {
            Future<?> task = workers.submit(Threads.job(() -> nest(cancelled)));
            timer.schedule(() -> task.cancel(true), 1, TimeUnit.HOURS);
        }

        AbandonedConfig config = new AbandonedConfig();
        config.setRemoveAbandonedOnBorrow(true);
        reclaimed.pool.setAbandonedConfig(config);
        Threads.start("reclaimed", 2, () -> nest(reclaimed));
        timer.schedule(Threads.job(reclaimed::query), 1, TimeUnit.HOURS);

        handedOn.ledger.finding("holders-stalled").await(2, 2);
        cancelled.ledger.finding("timed-deadlock").await(2, 2);
        reclaimed.ledger.finding("timed-deadlock").await(2, 2);
        Truth.verdict("timed-deadlock");
    }

    /** The job is the consumer's now, but the variable still refers to it. */
    private void produce() throws Exception {
        Job job = new Job(handedOn.borrow());
        JOBS.put(job);
        Lab.meet(allHold);
        handedOn.query();
    }

    private void nest(Sessions sessions) throws Exception {
        Session session = sessions.borrow();
        Lab.meet(allHold);
        sessions.query();
        sessions.giveBack(session);
    }

    private static final class Job {
        final Session session;

        Job(Session session) {
            this.session = session;
        }
    }
}
