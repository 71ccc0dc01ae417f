package acme.sessions;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** Three nested borrows in which other threads, or a static, also reach what each holder has. */
public final class OwnedThoughListed implements Scenario {
    private static final Map<Thread, Session> CURRENT = new ConcurrentHashMap<>();
    private static final InheritableThreadLocal<Session[]> CONTEXT = new InheritableThreadLocal<>();

    private final Sessions listed = new Sessions(2);
    private final Sessions keyed = new Sessions(2);
    private final Sessions inherited = new Sessions(2);
    private final CountDownLatch allHold = new CountDownLatch(6);

    @Override
    public void provoke() {
        Threads.start("supervisor", this::supervise);
        Threads.start("keyed", 2, this::keepByThread);
        Threads.start("inherited", 2, this::keepInContext);
        for (Sessions sessions : Arrays.asList(listed, keyed, inherited)) {
            sessions.ledger.finding("deadlock").await(2, 2);
        }
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
        Truth.stuckMayBeUnproved(); // The supervisor and the helpers could return the sessions.
    }

    /** Sleeps with a list of its workers, and with the last one still in the loop's variable. */
    private void supervise() {
        List<Worker> workers = Arrays.asList(new Worker(), new Worker());
        Worker worker = null;
        for (int number = 0; number < workers.size(); number++) {
            worker = workers.get(number);
            Threads.start("listed-" + number, worker::work);
        }
        Lab.pause(3_600_000);
    }

    private void keepByThread() throws Exception {
        CURRENT.put(Thread.currentThread(), keyed.borrow());
        Lab.meet(allHold);
        keyed.query();
        keyed.giveBack(CURRENT.remove(Thread.currentThread()));
    }

    /** The helper that it starts inherits the context, and is idle from then on. */
    private void keepInContext() throws Exception {
        CONTEXT.set(new Session[1]);
        Executors.newFixedThreadPool(1).submit(() -> { }).get();
        CONTEXT.get()[0] = inherited.borrow();
        Lab.meet(allHold);
        inherited.query();
        inherited.giveBack(CONTEXT.get()[0]);
    }

    private final class Worker {
        private Session session;

        void work() throws Exception {
            session = listed.borrow();
            Lab.meet(allHold);
            listed.query();
            listed.giveBack(session);
        }
    }
}
