package lab;

import java.util.concurrent.atomic.AtomicInteger;

/** A long computation, for a thread that must be running when it is dumped. */
public final class Work {
    private static final AtomicInteger DOZING = new AtomicInteger();
    private static volatile boolean begun;
    private static volatile long result = 1;

    private Work() {}

    /** Never returns. It dozes until just before the dump, to leave the processor to others. */
    public static void compute() {
        DOZING.incrementAndGet();
        while (!begun) {
            Lab.pause(50);
        }
        DOZING.decrementAndGet();
        while (begun) {
            result = result * 31 + 7;
        }
    }

    static void begin() {
        begun = true;
        Lab.await("every computation runs", () -> DOZING.get() == 0);
    }
}
