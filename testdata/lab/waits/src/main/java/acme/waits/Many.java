package acme.waits;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import lab.Lab;
import lab.Scenario;
import lab.Truth;

/** Several services in one JVM. An executor's workers are named after their obstacle. */
public final class Many implements Scenario {
    private static final int WORKERS = 4;
    private static final int MILLIS = 50;
    private final Map<String, Service> services = new LinkedHashMap<>();

    @Override
    public void provoke() throws Exception {
        String[] plans = Lab.option("services").trim().split("\\s+");
        for (String plan : plans) {
            String[] parts = plan.split(":");
            services.put(plan, new Service(parts[0], parts[1], Obstacle.named(parts[1], MILLIS, WORKERS)));
        }
        for (String plan : plans) {
            services.get(plan).run(plan.split(":")[2], 0);
        }
        Lab.pause(3000);
        Truth.moving();
        Truth.stuckIsDebatable();
        Truth.hasNoPool();
        Truth.afterwards(this::observe);
    }

    /** Whether each service still answers requests. */
    private Map<String, Object> observe() {
        Map<String, Integer> before = new TreeMap<>();
        services.forEach((plan, service) -> before.put(plan, service.done.get()));
        Lab.pause(2000);
        Map<String, Object> goesOn = new TreeMap<>();
        services.forEach((plan, service) -> goesOn.put(plan, service.done.get() > before.get(plan)));
        return goesOn;
    }
}
