package acme.pools.http;

import java.lang.reflect.Field;

/** Apache's HTTP clients load a list of public suffixes that would double a dump. */
public final class Suffixes {
    private Suffixes() {}

    /** Gives the library's loader another list. */
    public static void preset(Class<?> loader, Object matcher) {
        try {
            Field instance = loader.getDeclaredField("DEFAULT_INSTANCE");
            instance.setAccessible(true);
            instance.set(null, matcher);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }
}
