package lab;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntSupplier;

/**
 * Who asked one pool for a member, and who got one.
 *
 * <p>It keeps thread names only, and is called before and after a borrow rather than around it, so it adds
 * neither a reference nor a frame to the incident.
 */
public final class Ledger {
    private final String endpoint;
    private final int capacity;
    private final IntSupplier idle;
    private final IntSupplier borrowed;
    private final List<String> holders = new ArrayList<>();
    private final Set<String> waiters = new TreeSet<>();
    private IntSupplier waiting;
    private String finding;
    private int unheld;

    Ledger(String endpoint, int capacity, IntSupplier idle, IntSupplier borrowed) {
        this.endpoint = endpoint;
        this.capacity = capacity;
        this.idle = idle;
        this.borrowed = borrowed;
    }

    /** Also checks the waiters against the pool's own count of them. */
    public synchronized Ledger waitersCountedBy(IntSupplier counter) {
        waiting = counter;
        return this;
    }

    /** The kind of the first finding that should name this pool, or "none". */
    public synchronized Ledger finding(String kind) {
        finding = kind;
        return this;
    }

    /** This thread is about to borrow. */
    public void asking() {
        asking(Threads.currentName());
    }

    /** A library borrows on the named thread, where the scenario cannot step in. */
    public synchronized void asking(String thread) {
        waiters.add(thread);
    }

    /** This thread's borrow succeeded. */
    public synchronized void got() {
        waiters.remove(Threads.currentName());
        holders.add(Threads.currentName());
    }

    /** This thread's borrow failed, or it is stuck somewhere other than the pool's queue. */
    public synchronized void notWaiting() {
        waiters.remove(Threads.currentName());
    }

    /** This thread gave a member back. */
    public synchronized void returned() {
        Lab.check(holders.remove(Threads.currentName()), Threads.currentName() + " holds nothing");
    }

    /** This thread let go of a member that stays lent: it was leaked, or left for later work. */
    public synchronized void letGo() {
        returned();
        unheld++;
    }

    /** Members were given back, but a fault in the library left them lent. */
    public synchronized void lost(int count) {
        unheld += count;
    }

    /** This thread took over a member that another had let go. */
    public synchronized void tookOver() {
        unheld--;
        holders.add(Threads.currentName());
    }

    public synchronized List<String> holders() {
        List<String> sorted = new ArrayList<>(holders);
        Collections.sort(sorted);
        return sorted;
    }

    public synchronized List<String> waiters() {
        return new ArrayList<>(waiters);
    }

    /** Returns once there are this many held loans and waiters, and the pool's own counters agree. */
    public void await(int held, int asking) {
        Lab.await(held + " loans are held and " + asking + " threads wait", () -> has(held, asking));
    }

    private synchronized boolean has(int held, int asking) {
        return holders.size() == held && waiters.size() == asking && agreesWithPool();
    }

    public synchronized boolean agreesWithPool() {
        return borrowed.getAsInt() == holders.size() + unheld
                && (waiting == null || waiting.getAsInt() == waiters.size());
    }

    synchronized Map<String, Object> record() {
        Map<String, Object> record = new LinkedHashMap<>();
        record.put("endpoint", endpoint);
        record.put("capacity", capacity);
        record.put("idle", idle.getAsInt());
        record.put("borrowed", borrowed.getAsInt());
        record.put("unheld", unheld);
        record.put("holders", holders());
        record.put("waiters", waiters());
        if (finding != null) {
            record.put("finding", finding);
        }
        Lab.check(agreesWithPool(), "the pool's own counters disagree with " + record);
        return record;
    }
}
