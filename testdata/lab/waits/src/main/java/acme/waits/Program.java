package acme.waits;

import java.util.LinkedHashMap;
import java.util.Map;
import lab.Lab;
import lab.Scenario;
import lab.Truth;

/** One service put together from the options. It states no verdict: it reports what then happens to it. */
public final class Program implements Scenario {
    private static final int PATIENCE_MILLIS = 3000;
    private Service service;

    @Override
    public void provoke() throws Exception {
        for (String bystander : Lab.option("bystanders").split(" ")) {
            if (!bystander.isEmpty()) {
                Bystanders.start(bystander);
            }
        }
        Obstacle obstacle = Obstacle.named(Lab.option("obstacle"), Lab.number("millis"), Lab.number("workers"));
        service = new Service(Lab.option("team"), "worker", obstacle);
        service.run(Lab.option("fate"), Lab.number("warm-up"));
        Lab.pause(PATIENCE_MILLIS);
        Truth.moving();
        Truth.hasNoPool();
        Truth.afterwards(this::observe);
    }

    /** Whether requests are answered from the dump on. */
    private Map<String, Object> observe() {
        int before = service.done.get();
        for (int waited = 0; waited < PATIENCE_MILLIS && service.done.get() == before; waited += 100) {
            Lab.pause(100);
        }
        Map<String, Object> facts = new LinkedHashMap<>();
        facts.put("done_before", before);
        facts.put("done_after", service.done.get() - before);
        facts.put("failed", service.failed.get());
        return facts;
    }
}
