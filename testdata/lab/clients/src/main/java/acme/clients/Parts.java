package acme.clients;

import com.amazonaws.ClientConfiguration;
import com.amazonaws.auth.AWSStaticCredentialsProvider;
import com.amazonaws.auth.BasicAWSCredentials;
import com.amazonaws.client.builder.AwsClientBuilder.EndpointConfiguration;
import com.amazonaws.services.s3.AmazonS3;
import com.amazonaws.services.s3.AmazonS3ClientBuilder;
import java.util.concurrent.Callable;
import lab.Lab;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** What several scenarios are made of. */
final class Parts {
    static final int CAPACITY = 3;

    private Parts() {}

    /** A pool whose members connect to nothing. */
    static GenericObjectPool<StringBuilder> plainPool() {
        return poolOf(StringBuilder::new);
    }

    static <T> GenericObjectPool<T> poolOf(Callable<T> open) {
        GenericObjectPool<T> pool = new GenericObjectPool<>(new BasePooledObjectFactory<>() {
            @Override
            public T create() throws Exception {
                return open.call();
            }

            @Override
            public PooledObject<T> wrap(T member) {
                return new DefaultPooledObject<>(member);
            }
        });
        pool.setMaxTotal(CAPACITY);
        return pool;
    }

    /** A client of the lab's web server, which takes a bucket's name for the start of a path. */
    static AmazonS3 s3(ClientConfiguration settings) {
        return AmazonS3ClientBuilder.standard()
                .withCredentials(new AWSStaticCredentialsProvider(new BasicAWSCredentials("app", Lab.PASSWORD)))
                .withEndpointConfiguration(new EndpointConfiguration(Urls.web(""), "us-east-1"))
                .withPathStyleAccessEnabled(true)
                .withClientConfiguration(settings.withMaxErrorRetry(0))
                .build();
    }
}
