package acme.sessions;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Truth;

/** One thread takes a guard and then a session; the others take a session and then the guard. */
public final class LockAndPool implements Scenario {
    private static final int CAPACITY = 2;

    private final String guard = Lab.option("guard");
    private final Sessions sessions = new Sessions(CAPACITY);
    private final Object monitor = new Object();
    private final Lock lock = new ReentrantLock();
    private final ReadWriteLock readWriteLock = new ReentrantReadWriteLock();
    private final CountDownLatch allHold = new CountDownLatch(CAPACITY + 1);

    @Override
    public void provoke() {
        Threads.start("refresher", this::refreshPrices);
        Thread[] buyers = {Threads.start("buyer-1", this::buy), Threads.start("buyer-2", this::buy)};
        sessions.ledger.await(CAPACITY, 1);
        for (Thread buyer : buyers) {
            Threads.awaitIn(buyer, "guarded", guard.equals("monitor") ? Thread.State.BLOCKED : Thread.State.WAITING);
            Truth.stuck(buyer.getName());
            // Readers share a lock, so none of them is its owner.
            if (!guard.equals("read-lock")) {
                Truth.blockedBy(buyer.getName(), "refresher");
            }
        }
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }

    private void refreshPrices() throws Exception {
        guarded(readWriteLock.readLock(), () -> {
            Lab.meet(allHold);
            sessions.query();
        });
    }

    private void buy() throws Exception {
        Session session = sessions.borrow();
        Lab.meet(allHold);
        guarded(readWriteLock.writeLock(), session::use);
        sessions.giveBack(session);
    }

    private void guarded(Lock sideOfReadWriteLock, Task task) throws Exception {
        if (guard.equals("monitor")) {
            synchronized (monitor) {
                task.run();
            }
            return;
        }
        Lock chosen = guard.equals("read-lock") ? sideOfReadWriteLock : lock;
        chosen.lock();
        try {
            task.run();
        } finally {
            chosen.unlock();
        }
    }
}
