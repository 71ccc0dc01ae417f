package acme.pools;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Collection;

/** Reaches counters that a library keeps private. */
public final class Peek {
    private Peek() {}

    /** Follows a path of fields and calls, such as "pool.queue.size()". A step that ends in "?" may be absent. */
    public static Object at(Object start, String path) throws ReflectiveOperationException {
        Object here = start;
        for (String step : path.split("\\.")) {
            try {
                here = follow(here, step.replace("?", ""));
            } catch (NoSuchFieldException absent) {
                if (!step.endsWith("?")) {
                    throw absent;
                }
            }
        }
        return here;
    }

    public static Counter counter(Object start, String path) {
        return () -> {
            Object found = at(start, path);
            return found instanceof Collection ? ((Collection<?>) found).size() : ((Number) found).intValue();
        };
    }

    private static Object follow(Object object, String step) throws ReflectiveOperationException {
        for (Class<?> type = object.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (step.equals(field.getName())) {
                    field.setAccessible(true);
                    return field.get(object);
                }
            }
            for (Method method : type.getDeclaredMethods()) {
                if (step.equals(method.getName() + "()") && method.getParameterCount() == 0) {
                    method.setAccessible(true);
                    return method.invoke(object);
                }
            }
        }
        throw new NoSuchFieldException(object.getClass().getName() + " has no " + step);
    }
}
