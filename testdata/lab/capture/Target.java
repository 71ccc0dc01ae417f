import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A JVM to capture, which needs only java.base. To each line of input it answers with its longest pause since the last.
 *
 * <p>The arguments are what it does, and how many megabytes of small objects it keeps.
 */
public final class Target {
    private static final int BYTES_OF_A_NODE = 24;
    private static final List<Object> KEPT = new ArrayList<>();
    private static final AtomicLong LONGEST_PAUSE_MILLIS = new AtomicLong();
    private static volatile long sum;

    private Target() {}

    public static void main(String[] arguments) throws Exception {
        keep(Integer.parseInt(arguments[1]));
        start("ticker", Target::tick);
        if (arguments[0].equals("deadlock")) {
            deadlock();
        } else if (arguments[0].equals("virtual")) {
            waitOnVirtualThreads();
        }
        System.out.println("ready");
        if (arguments[0].equals("no-safepoint")) {
            start("counter", Target::count);
        }
        answer();
    }

    private static void answer() throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        while (input.readLine() != null) {
            System.out.println("paused " + LONGEST_PAUSE_MILLIS.getAndSet(0));
        }
    }

    private static void keep(int megabytes) {
        for (long chain = 0; chain < megabytes * 1000L; chain++) {
            Node last = null;
            for (int node = 0; node < 1000 / BYTES_OF_A_NODE; node++) {
                last = new Node(last, node);
            }
            KEPT.add(last);
        }
    }

    private static void tick() throws InterruptedException {
        for (long before = System.nanoTime(); ; ) {
            Thread.sleep(1);
            long now = System.nanoTime();
            LONGEST_PAUSE_MILLIS.accumulateAndGet((now - before) / 1_000_000, Math::max);
            before = now;
        }
    }

    private static void deadlock() {
        Object[] locks = {new Object(), new Object()};
        CountDownLatch bothHaveOne = new CountDownLatch(2);
        for (int side = 0; side < 2; side++) {
            Object first = locks[side];
            Object second = locks[1 - side];
            start("transfer-" + side, () -> {
                synchronized (first) {
                    bothHaveOne.countDown();
                    bothHaveOne.await();
                    synchronized (second) {
                        sum++;
                    }
                }
            });
        }
    }

    private static void waitOnVirtualThreads() throws ReflectiveOperationException {
        ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        // Virtual threads that nothing refers to are collected.
        KEPT.add(threads);
        CountDownLatch never = new CountDownLatch(1);
        for (int task = 0; task < 20; task++) {
            threads.submit(() -> awaitQuote(never));
        }
    }

    private static Object awaitQuote(CountDownLatch quote) throws InterruptedException {
        quote.await();
        return quote;
    }

    /** With the Serial collector, compiled loops over an int never stop for the JVM. */
    private static void count() {
        for (int rounds = 1000; ; rounds = Math.min(2 * rounds, 2_000_000)) {
            sum += mix(rounds);
        }
    }

    private static long mix(int rounds) {
        long mixed = 1;
        for (int outer = 0; outer < rounds; outer++) {
            for (int inner = 0; inner < rounds; inner++) {
                mixed = mixed * 31 + (inner ^ outer);
            }
        }
        return mixed;
    }

    private static void start(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (InterruptedException end) {
                Thread.currentThread().interrupt();
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    private interface Work {
        void run() throws InterruptedException;
    }

    private static final class Node {
        final Node next;
        final long value;

        Node(Node next, long value) {
            this.next = next;
            this.value = value;
        }
    }
}
