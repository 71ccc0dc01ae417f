package acme.waits;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import lab.Lab;

/** Two locks or classes. Once broken, every second request takes them in the other order. */
final class LockOrder extends Obstacle {
    private static final int UNTIL_BOTH_HAVE_BEGUN = 1000;
    private final String kind;
    private final ReentrantLock[] accounts = {new ReentrantLock(), new ReentrantLock()};
    private final AtomicInteger turns = new AtomicInteger();

    LockOrder(String kind, int millis, int workers) {
        super(millis, workers);
        this.kind = kind;
    }

    @Override
    void pass() throws InterruptedException {
        int first = broken ? turns.getAndIncrement() % 2 : 0;
        if (kind.equals("monitors")) {
            transferUnderMonitors(accounts[first], accounts[1 - first]);
        } else if (kind.equals("locks")) {
            transferUnderLocks(accounts[first], accounts[1 - first]);
        } else if (!broken) {
            Thread.sleep(millis);
        } else if (kind.equals("class-cycle")) {
            Lab.check(first == 0 ? Countries.COUNT > 0 : Currencies.COUNT > 0, "a table is empty");
        } else {
            Lab.check(first == 0 ? Shape.UNIT != null : aSquareSoonAfter().isShape(), "there is no shape");
        }
    }

    private void transferUnderMonitors(Object from, Object to) throws InterruptedException {
        synchronized (from) {
            Thread.sleep(millis);
            synchronized (to) {
                turns.get();
            }
        }
    }

    private void transferUnderLocks(ReentrantLock from, ReentrantLock to) throws InterruptedException {
        from.lock();
        Thread.sleep(millis);
        to.lock();
        to.unlock();
        from.unlock();
    }

    private static int slowly() {
        Lab.pause(UNTIL_BOTH_HAVE_BEGUN);
        return 1;
    }

    private static final class Countries {
        static final int COUNT = slowly() + Currencies.COUNT;
    }

    private static final class Currencies {
        static final int COUNT = slowly() + Countries.COUNT;
    }

    private static class Shape {
        static final Shape UNIT = slowly() > 0 ? new Square() : null;

        boolean isShape() {
            return true;
        }
    }

    private static final class Square extends Shape {}

    /** A thread that came first would initialise both classes by itself. */
    private static Shape aSquareSoonAfter() {
        Lab.pause(UNTIL_BOTH_HAVE_BEGUN / 3);
        return new Square();
    }
}
