package acme.generated;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import lab.Beans;
import lab.Lab;
import lab.Threads;

/** Things in the same JVM that work as designed, and have nothing to do with the incident. */
final class Bystanders {
    private static final Map<String, Object> LEADER_LOCKS = new ConcurrentHashMap<>();

    private Bystanders() {}

    static void start(String name) throws Exception {
        switch (name) {
            case "heartbeat":
                Executors.newScheduledThreadPool(1, Threads.named("heartbeat"))
                        .scheduleAtFixedRate(Thread::yield, 30, 30, TimeUnit.SECONDS);
                break;
            case "idle-pool":
                Lender idle = otherPool(name);
                idle.giveBack(idle.borrow());
                break;
            case "dedicated":
                Lender locks = otherPool(name);
                LEADER_LOCKS.put("billing", locks.borrow());
                LEADER_LOCKS.put("cleanup", locks.borrow());
                break;
            case "pollers":
                Lender outbox = otherPool(name);
                ExecutorService pollers = Executors.newFixedThreadPool(2, Threads.named("poller"));
                pollers.execute(Threads.job(() -> poll(outbox)));
                pollers.execute(Threads.job(() -> poll(outbox)));
                break;
            case "sleeper":
                Threads.start("sleeper", () -> Lab.pause(Activities.HOUR_MILLIS));
                break;
            case "consumers":
                Threads.start("consumer", 3, new LinkedBlockingQueue<Object>()::take);
                break;
            case "backlog":
                ExecutorService batch = Executors.newFixedThreadPool(2, Threads.named("batch"));
                for (int job = 0; job < 2000; job++) {
                    batch.execute(() -> Lab.pause(200));
                }
                break;
            default:
                throw new IllegalArgumentException("no bystander named " + name);
        }
    }

    private static Lender otherPool(String name) {
        return Beans.put(name, new PlainLender(10, -1));
    }

    private static void poll(Lender lender) throws Exception {
        Object connection = lender.borrow();
        while (!Thread.interrupted()) {
            Lab.pause(500);
        }
        lender.giveBack(connection);
    }
}
