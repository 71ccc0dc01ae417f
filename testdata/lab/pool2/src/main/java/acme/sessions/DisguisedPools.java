package acme.sessions;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import lab.Scenario;
import lab.Truth;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** One ring through a subclassed pool, a relocated one, and one in each of two web applications' class loaders. */
public final class DisguisedPools implements Scenario {
    private static final int CAPACITY = 2;

    @Override
    public void provoke() throws Exception {
        Lender subclassed = new Sessions(new MeteredPool());
        Ring.close(Arrays.asList(subclassed, new RelocatedSessions(CAPACITY), inWebApp(), inWebApp()), CAPACITY, 1);
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }

    private static Lender inWebApp() throws ReflectiveOperationException {
        Class<?> ownCopy = new WebAppLoader().loadClass(Sessions.class.getName());
        return (Lender) ownCopy.getConstructor(int.class).newInstance(CAPACITY);
    }

    /** Its field has the name of one in its superclass, to catch a reader that looks fields up by name alone. */
    private static final class MeteredPool extends GenericObjectPool<Session> {
        private volatile int maxTotal = 999;

        @SuppressWarnings("unchecked")
        MeteredPool() {
            super(new Sessions.Factory(), Sessions.config(CAPACITY));
        }

        @Override
        public Session borrowObject() throws Exception {
            maxTotal++;
            return super.borrowObject();
        }
    }

    /** Loads its own copy of commons-pool2, and of the classes that use it. */
    private static final class WebAppLoader extends URLClassLoader {
        WebAppLoader() {
            super(new URL[] {jarOf(GenericObjectPool.class), jarOf(Sessions.class)});
        }

        private static URL jarOf(Class<?> type) {
            return type.getProtectionDomain().getCodeSource().getLocation();
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("org.apache.commons.pool2.") && !name.startsWith(Sessions.class.getName())) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }
}
