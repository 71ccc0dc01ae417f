package lab;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The application context. As in a real service, every worker's stack reaches it, and through it most of the heap. */
public final class Beans {
    private static final Map<String, Object> CONTEXT = new ConcurrentHashMap<>();

    private Beans() {}

    public static <T> T put(String name, T bean) {
        CONTEXT.put(name, bean);
        return bean;
    }

    public static Map<String, Object> context() {
        return CONTEXT;
    }
}
