package acme.waits;

import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;

/** Three of something, which requests take and give back. Once broken, they keep them. */
final class Stock extends Obstacle {
    private static final int SIZE = 3;
    private final String kind;
    private final Semaphore bulkhead = new Semaphore(SIZE);
    private final SessionPool sessions = new SessionPool();
    private final Licences licences = new Licences();

    Stock(String kind, int millis, int workers) {
        super(millis, workers);
        this.kind = kind;
    }

    @Override
    void pass() throws InterruptedException {
        Runnable giveBack = take();
        Thread.sleep(millis);
        if (!broken) {
            giveBack.run();
        }
    }

    private Runnable take() throws InterruptedException {
        switch (kind) {
            case "bulkhead":
                bulkhead.acquire();
                return bulkhead::release;
            case "queue-pool":
                String session = sessions.borrow();
                return () -> sessions.idle.add(session);
            default:
                licences.get();
                return licences::put;
        }
    }

    private static final class SessionPool {
        final BlockingQueue<String> idle = new ArrayBlockingQueue<>(SIZE, false, Arrays.asList("a", "b", "c"));

        String borrow() throws InterruptedException {
            return idle.take();
        }
    }

    /** A pool that nothing in its names gives away. */
    private static final class Licences {
        private int free = SIZE;

        synchronized void get() throws InterruptedException {
            while (free == 0) {
                wait();
            }
            free--;
        }

        synchronized void put() {
            free++;
            notify();
        }
    }
}
