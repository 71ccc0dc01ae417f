package lab;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/** What the program knows about its own incident; it becomes truth.json. */
public final class Truth {
    private static final List<Ledger> LEDGERS = new ArrayList<>();
    private static final List<String> MENTIONS = new ArrayList<>();
    private static final Map<String, String> BLOCKED_BY = new TreeMap<>();
    private static final Set<String> STUCK = new TreeSet<>();
    private static List<String> verdicts = new ArrayList<>();
    private static boolean ambiguous;
    private static boolean stuckDebatable;
    private static boolean stuckUnproved;
    private static boolean moving;
    private static boolean hasNoPool;
    private static Supplier<Map<String, Object>> afterwards = TreeMap::new;

    private Truth() {}

    /** Opens the ledger of a pool. The endpoint may be null; the suppliers are the pool's own counters. */
    public static synchronized Ledger pool(String endpoint, int capacity, IntSupplier idle, IntSupplier borrowed) {
        Ledger ledger = new Ledger(endpoint, capacity, idle, borrowed);
        LEDGERS.add(ledger);
        return ledger;
    }

    /** The right verdict, or several if any of them is right. Without one, the verdict is not compared. */
    public static synchronized void verdict(String... kinds) {
        verdicts = Arrays.asList(kinds);
    }

    /** Something in the heap could free some of the stuck threads, though it never will. */
    public static synchronized void stuckMayBeUnproved() {
        stuckUnproved = true;
    }

    /** Words that a report must contain. */
    public static synchronized void mentions(String... words) {
        MENTIONS.addAll(Arrays.asList(words));
    }

    /** Threads that can never run again. */
    public static synchronized void stuck(Collection<String> threads) {
        STUCK.addAll(threads);
    }

    public static void stuck(String... threads) {
        stuck(Arrays.asList(threads));
    }

    /** Every thread that now waits on any pool can never run again. */
    public static synchronized void allWaitersStuck() {
        LEDGERS.forEach(ledger -> stuck(ledger.waiters()));
    }

    public static synchronized void stuckIsDebatable() {
        stuckDebatable = true;
    }

    /** A thread wants a lock or a monitor that another owns. */
    public static synchronized void blockedBy(String waiter, String owner) {
        BLOCKED_BY.put(waiter, owner);
    }

    /** The heap alone cannot tell the true holders from other candidates. */
    public static synchronized void ambiguous() {
        ambiguous = true;
    }

    /** The load keeps moving, so the pools' state at the moment of the dump is not known. */
    public static synchronized void moving() {
        moving = true;
    }

    /** The program has no pool of a library. */
    public static synchronized void hasNoPool() {
        hasNoPool = true;
    }

    /** Measures what happens to the program, once it has been dumped. */
    public static synchronized void afterwards(Supplier<Map<String, Object>> observer) {
        afterwards = observer;
    }

    static synchronized Map<String, Object> outcome() {
        return afterwards.get();
    }

    /** Returns once this many threads wait on all pools together, and the pools' own counters agree. */
    public static void awaitWaiters(int count) {
        Lab.await(count + " threads wait", () -> hasWaiters(count));
    }

    private static synchronized boolean hasWaiters(int count) {
        return LEDGERS.stream().mapToInt(ledger -> ledger.waiters().size()).sum() == count
                && LEDGERS.stream().allMatch(Ledger::agreesWithPool);
    }

    static synchronized Map<String, Object> record() {
        Map<String, Object> record = new LinkedHashMap<>();
        record.put("verdict", verdicts.size() == 1 ? verdicts.get(0) : null);
        if (verdicts.size() > 1) {
            record.put("verdicts", verdicts);
        }
        record.put("stuck_unproved", stuckUnproved);
        record.put("mentions", MENTIONS);
        record.put("ambiguous", ambiguous);
        record.put("stuck", stuckDebatable ? null : STUCK);
        record.put("blocked_by", BLOCKED_BY);
        record.put("pools", moving ? null : poolRecords());
        record.put("has_no_pool", hasNoPool);
        return record;
    }

    private static List<Object> poolRecords() {
        List<Object> records = new ArrayList<>();
        for (Ledger ledger : LEDGERS) {
            records.add(ledger.record());
        }
        return records;
    }
}
