package acme.growth;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import lab.Beans;
import lab.Threads;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
import org.apache.hc.core5.util.Timeout;

/** One pool with many keys. Each worker has ten, and asks for one more when the total limit is reached. */
final class ManyKeys {
    private static final int KEYS_EACH = 10;

    private ManyKeys() {}

    static void commonsPool2(int keys) throws InterruptedException {
        GenericKeyedObjectPool<Integer, Session> pool = Beans.put("pool", new GenericKeyedObjectPool<>(new Factory()));
        pool.setMaxTotal(keys);
        fill(keys, pool::borrowObject);
    }

    static void httpClient4(int routes) throws InterruptedException {
        var pool = Beans.put("pool", new org.apache.http.impl.conn.PoolingHttpClientConnectionManager());
        pool.setMaxTotal(routes);
        fill(routes, key -> {
            var route = new org.apache.http.conn.routing.HttpRoute(new org.apache.http.HttpHost(host(key), 80));
            return pool.requestConnection(route, null).get(0, TimeUnit.SECONDS);
        });
    }

    static void httpClient5(int routes) throws InterruptedException {
        var pool = Beans.put("pool", new org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager());
        pool.setMaxTotal(routes);
        fill(routes, key -> {
            var route = new org.apache.hc.client5.http.HttpRoute(new org.apache.hc.core5.http.HttpHost(host(key), 80));
            return pool.lease("job", route, Timeout.ofHours(1), null).get(Timeout.ofHours(1));
        });
        lab.Truth.verdict("timed-deadlock");
    }

    /** A lease opens no connection, so the name is never looked up. */
    private static String host(int key) {
        return "peer" + key + ".invalid";
    }

    private static void fill(int keys, Lender lender) throws InterruptedException {
        CountDownLatch dry = new CountDownLatch(keys / KEYS_EACH);
        for (int start = 0; start < keys; start += KEYS_EACH) {
            int first = start;
            Threads.start("job-" + first / KEYS_EACH, () -> {
                List<Object> own = new ArrayList<>();
                for (int key = first; key < first + KEYS_EACH; key++) {
                    own.add(lender.lend(key));
                }
                dry.countDown();
                dry.await();
                own.add(lender.lend((first + KEYS_EACH) % keys));
            });
        }
        dry.await();
    }

    private interface Lender {
        Object lend(int key) throws Exception;
    }

    private static final class Factory extends BaseKeyedPooledObjectFactory<Integer, Session> {
        @Override
        public Session create(Integer key) {
            return new Session();
        }

        @Override
        public PooledObject<Session> wrap(Session session) {
            return new DefaultPooledObject<>(session);
        }
    }
}
