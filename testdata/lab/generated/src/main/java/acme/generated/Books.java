package acme.generated;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A pool, and the program's own count of what goes on in it. The count refers to no connection. */
final class Books {
    final Lender lender;
    final AtomicInteger asking = new AtomicInteger();

    /** How often it came about that nobody was asking for a connection. */
    final AtomicInteger lulls = new AtomicInteger();

    final AtomicInteger returned = new AtomicInteger();

    /** When each loan was made, by its connection's identity hash. */
    private final Map<Integer, Long> loans = new ConcurrentHashMap<>();

    Books(Lender lender) {
        this.lender = lender;
    }

    Object borrow() throws Exception {
        asking.incrementAndGet();
        try {
            Object connection = lender.borrow();
            loans.put(System.identityHashCode(connection), System.nanoTime());
            return connection;
        } finally {
            lulls.addAndGet(asking.decrementAndGet() == 0 ? 1 : 0);
        }
    }

    /** Does nothing if a reaper has taken the connection back already. */
    void giveBack(Object connection) throws Exception {
        if (loans.remove(System.identityHashCode(connection)) != null) {
            lender.giveBack(connection);
            returned.incrementAndGet();
        }
    }

    int lent() {
        return loans.size();
    }

    List<Long> agesInMillis() {
        List<Long> ages = new ArrayList<>();
        loans.values().forEach(start -> ages.add(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start)));
        Collections.sort(ages);
        return ages;
    }
}
