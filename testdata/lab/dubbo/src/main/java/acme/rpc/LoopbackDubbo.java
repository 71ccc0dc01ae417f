package acme.rpc;

import java.lang.reflect.Field;
import java.net.InetAddress;
import lab.Beans;
import lab.Lab;
import org.apache.dubbo.common.utils.NetUtils;
import org.apache.dubbo.config.ApplicationConfig;
import org.apache.dubbo.config.ProtocolConfig;
import org.apache.dubbo.config.ReferenceConfig;
import org.apache.dubbo.config.RegistryConfig;
import org.apache.dubbo.config.ServiceConfig;
import org.apache.dubbo.rpc.model.ApplicationModel;

/** A Dubbo provider and its consumer that never leave loopback: no registry, no multicast, no QoS port. */
final class LoopbackDubbo {
    /** 127.0.0.1 as one number. Given any host that starts with "127.", Dubbo listens on every interface instead. */
    private static final String HOST = "2130706433";

    private LoopbackDubbo() {}

    /** Exports the service, and returns a proxy whose calls do not wait for their replies. */
    static Payments serve(Payments service, int threads) throws Exception {
        skipInterfaceProbing();
        ApplicationConfig application = new ApplicationConfig("payments");
        application.setQosEnable(false);
        ApplicationModel.getConfigManager().setApplication(application);

        ProtocolConfig protocol = new ProtocolConfig("dubbo", Lab.number("dubbo.port"));
        protocol.setHost(HOST);
        protocol.setThreads(threads);
        ServiceConfig<Payments> provider = Beans.put("provider", new ServiceConfig<>());
        provider.setRegistry(new RegistryConfig(RegistryConfig.NO_AVAILABLE));
        provider.setProtocol(protocol);
        provider.setInterface(Payments.class);
        provider.setRef(service);
        provider.export();

        ReferenceConfig<Payments> consumer = Beans.put("consumer", new ReferenceConfig<>());
        consumer.setInterface(Payments.class);
        consumer.setUrl("dubbo://" + Lab.HOST + ":" + protocol.getPort());
        consumer.setAsync(true);
        consumer.setTimeout(600_000);
        return consumer.get();
    }

    /** Dubbo would ping each network interface to find its own address. */
    private static void skipInterfaceProbing() throws Exception {
        InetAddress loopback = InetAddress.getByName(HOST);
        Lab.check(loopback.isLoopbackAddress(), HOST + " is not loopback on this JDK");
        Field address = NetUtils.class.getDeclaredField("LOCAL_ADDRESS");
        address.setAccessible(true);
        address.set(null, loopback);
    }
}
