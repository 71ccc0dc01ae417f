package acme.waits;

import java.util.concurrent.atomic.AtomicInteger;
import lab.Lab;
import lab.Task;
import lab.Threads;

/** A team of workers behind an obstacle, and the traffic that comes to it. */
final class Service {
    static final int MOST_OUTSTANDING = 300;

    final AtomicInteger done = new AtomicInteger();
    final AtomicInteger failed = new AtomicInteger();
    private final AtomicInteger sent = new AtomicInteger();
    private final Obstacle obstacle;
    private final Task send;

    Service(String team, String name, Obstacle obstacle) throws Exception {
        this.obstacle = obstacle;
        send = Teams.start(team, name, obstacle.workers, this::handle);
    }

    private void handle() {
        try {
            obstacle.pass();
            done.incrementAndGet();
        } catch (Exception failure) {
            failure.printStackTrace();
            failed.incrementAndGet();
        }
    }

    /** A quiet service has one request at a time, and a busy one more than it can answer. */
    void run(String fate, int warmUp) throws Exception {
        while (sent.get() < warmUp) {
            request();
        }
        Lab.await("the first requests are answered", () -> done.get() + failed.get() == warmUp);
        obstacle.broken = fate.equals("hangs");
        if (fate.equals("quiet")) {
            send(1, 300);
        } else {
            send(MOST_OUTSTANDING, 20);
        }
    }

    /** From now on a request comes every so often, unless that many are still unanswered. */
    void send(int outstanding, int gapMillis) {
        Threads.start("traffic", () -> keepSending(outstanding, gapMillis));
    }

    private void keepSending(int outstanding, int gapMillis) throws Exception {
        while (!Thread.interrupted()) {
            if (sent.get() - done.get() < outstanding) {
                request();
            }
            Thread.sleep(gapMillis);
        }
    }

    private void request() throws Exception {
        sent.incrementAndGet();
        send.run();
    }
}
