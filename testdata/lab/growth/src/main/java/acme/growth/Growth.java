package acme.growth;

import lab.Lab;
import lab.Scenario;
import lab.Truth;

/** Picks a shape by its name. Only the verdict is recorded, since other scenarios test the rest. */
public final class Growth implements Scenario {
    @Override
    public void provoke() throws Exception {
        int size = Lab.number("size");
        Truth.moving();
        Truth.stuckIsDebatable();
        Truth.verdict("deadlock");
        switch (Lab.option("shape")) {
            case "commons-pool" -> ManyPools.commonsPool(size);
            case "c3p0" -> ManyPools.c3p0(size);
            case "reactor-netty" -> ManyPools.reactorNetty(size);
            case "keys" -> ManyKeys.commonsPool2(size);
            case "routes-4" -> ManyKeys.httpClient4(size);
            case "routes-5" -> ManyKeys.httpClient5(size);
            case "stacks" -> ManyThreads.deepStacks(size);
            case "locks" -> ManyThreads.chainOfLocks(size);
            default -> throw new IllegalArgumentException("no such shape");
        }
    }
}
