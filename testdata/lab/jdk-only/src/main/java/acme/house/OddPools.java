package acme.house;

import acme.house.Pools.Link;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** Hand-made pools that a rule could be misled by. odd-pools.toml describes the first three. */
public final class OddPools implements Scenario {
    /** The borrower gets only an id. */
    static final class TicketPool {
        final Deque<Link> free = new ArrayDeque<>();
        final Map<Object, Link> leased = new TreeMap<>();

        synchronized void begin(Object id) throws InterruptedException {
            while (leased.size() >= Pools.SIZE) {
                wait();
            }
            leased.put(id, new Link());
        }
    }

    static final class NumberPool {
        final Deque<Link> free = new ArrayDeque<>();
        final Map<Integer, Link> leased = new HashMap<>();

        synchronized int begin() throws InterruptedException {
            while (leased.size() >= Pools.SIZE) {
                wait();
            }
            leased.put(leased.size(), new Link());
            return leased.size() - 1;
        }
    }

    static final class Entry {
        boolean available = true;
    }

    /** A borrower waits in the middle of a loop over the entries. */
    static final class ScanningPool {
        final List<Entry> entries = new CopyOnWriteArrayList<>();

        synchronized Entry acquire() throws InterruptedException {
            int seen = 0;
            for (Entry entry : entries) {
                while (!entry.available && ++seen == entries.size()) {
                    wait();
                }
                if (entry.available) {
                    entry.available = false;
                    return entry;
                }
            }
            throw new IllegalStateException("nothing was given back");
        }
    }

    static final class KeyedPool {
        final Map<String, Deque<Link>> free = new HashMap<>();
        int lent;
    }

    static final class StaticPool {
        static final Deque<Link> FREE = new ArrayDeque<>();
    }

    @Override
    public void provoke() throws Exception {
        TicketPool tickets = Beans.put("tickets", new TicketPool());
        CountDownLatch dry = new CountDownLatch(Pools.SIZE);
        Threads.start("ticket", Pools.SIZE, () -> {
            String id = Threads.currentName() + "-first";
            tickets.begin(id);
            Lab.meet(dry);
            tickets.begin(id.replace("first", "second"));
            Lab.check(id.isEmpty(), "a dry pool has lent");
        });

        NumberPool numbers = Beans.put("numbers", new NumberPool());
        Threads.start("number", Pools.SIZE + 1, () -> TimeUnit.HOURS.sleep(1 + numbers.begin()));

        ScanningPool scanning = Beans.put("scanning", new ScanningPool());
        while (scanning.entries.size() < Pools.SIZE) {
            scanning.entries.add(new Entry());
            scanning.acquire();
        }
        Threads.start("scanner", 1, scanning::acquire);

        Beans.put("keyed", new KeyedPool()).free.put("eu", new ArrayDeque<>());
        StaticPool.FREE.add(new Link());
        Truth.hasNoPool();
        Truth.stuckIsDebatable();
        Lab.collectGarbage();
    }
}
